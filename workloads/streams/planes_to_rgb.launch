# A 1920 x 1080 image
[buffer planes]
type = u8
count = 6220800
fill = random 0 256

[buffer rgb]
type = u8
count = 6220800

[launch planes_to_rgb]
grid = 1024
block = 256
args = planes, rgb, 2073600
