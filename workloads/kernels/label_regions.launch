# 48 tiles of 16 x 16 pixels
[buffer pixels]
type = u8
count = 12288
fill = random 0 3

[buffer labels]
type = s32
count = 12288

[launch label_regions]
grid = 48
block = 16, 16
args = pixels, labels
