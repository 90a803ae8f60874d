# A matrix of 1499 x 1499
[buffer matrix]
type = f64
count = 2247001
fill = random -1 1

[launch eliminate_column]
grid = 94, 94
block = 16, 16
args = matrix, 1499, 2
