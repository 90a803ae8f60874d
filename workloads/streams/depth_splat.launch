# 524288 points on 1024 x 1032 pixels
[buffer jitters]
type = u8
count = 1048576
fill = random 0 8

[buffer depths]
type = u32
count = 524288
fill = random 0 4294967296

[buffer pixels]
type = u64
count = 1056768
fill = value 9000000000000000000

[launch depth_splat]
grid = 2048
block = 256
args = jitters, depths, pixels, 524288, 1024
