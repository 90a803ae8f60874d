# A 1920 x 1080 image
[buffer rgb]
type = u8
count = 6220800
fill = random 0 256

[buffer gray]
type = u8
count = 2073600

[launch rgb_to_gray]
grid = 8100
block = 256
args = rgb, gray, 2073600
