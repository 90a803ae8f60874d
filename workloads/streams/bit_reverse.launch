# 1048576 complex numbers
[buffer in]
type = f32
count = 2097152
fill = random -1 1

[buffer out]
type = f32
count = 2097152

[launch bit_reverse]
grid = 4096
block = 256
args = in, out, 20
