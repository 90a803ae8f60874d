# 64 tiles of 512 values
[buffer values]
type = f32
count = 32768
fill = random 0 1

[launch merge_ranks]
grid = 64
block = 512
args = values
