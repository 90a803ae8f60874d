# 32768 walks of 20 steps among 1048576 vertices of degree 6
[buffer neighbours]
type = s32
count = 6291456
fill = random 0 1048576

[buffer ends]
type = s32
count = 32768

[launch random_walks]
grid = 256
block = 128
args = neighbours, ends, 32768, 6, 20
