# 65536 columns of 40
[buffer matrix]
type = f32
count = 2621440
fill = random -1 1

[buffer weights]
type = f32
count = 40
fill = random 0 1

[buffer sums]
type = f32
count = 65536

[buffer squares]
type = f32
count = 65536

[launch sum_in_memory]
grid = 512
block = 128
args = matrix, weights, sums, squares, 65536, 40
