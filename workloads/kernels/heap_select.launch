# 2048 streams of 128 values, the 24 largest of each
[buffer values]
type = f32
count = 262144
fill = random 0 1

[buffer cutoffs]
type = f32
count = 2048

[launch heap_select]
grid = 32
block = 64
args = values, cutoffs, 128, 24
