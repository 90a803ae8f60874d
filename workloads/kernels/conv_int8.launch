# 16 x 16 pixels, 32 channels in and 48 out
[buffer image]
type = s32
count = 2592
fill = random -2000000000 2000000000

[buffer filters]
type = s32
count = 3456
fill = random -2000000000 2000000000

[buffer outputs]
type = s8
count = 12288

[launch conv_int8]
grid = 48
block = 16, 16
args = image, filters, outputs, 8, 0.0005
