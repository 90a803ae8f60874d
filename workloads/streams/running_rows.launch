# 8192 rows of 100
[buffer in]
type = s32
count = 819200
fill = random -1000 1000

[buffer out]
type = s32
count = 819200

[launch running_rows]
grid = 128
block = 64
args = in, out, 8192, 100, 2
