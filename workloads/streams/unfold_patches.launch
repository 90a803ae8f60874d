# 10 channels of 255 x 255
[buffer image]
type = f32
count = 650250
fill = random -1 1

[buffer columns]
type = f32
count = 5760810

[launch unfold_patches]
grid = 2501
block = 256
args = image, columns, 640090, 255
