# 400 rows of 6144
[buffer in]
type = f32
count = 2457600
fill = random 0 1

[buffer out]
type = f32
count = 2457600

[launch column_scan]
grid = 24
block = 256
args = in, out, 6144, 400
