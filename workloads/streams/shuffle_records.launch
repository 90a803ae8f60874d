# 1048576 values
[buffer in]
type = f32
count = 1048576
fill = random -1 1

[buffer out]
type = f32
count = 1048576

[launch shuffle_records]
grid = 4096
block = 256
args = in, out, 1048576
