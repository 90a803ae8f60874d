# 786432 entries, about 11 to a row
[buffer rows]
type = f32
count = 786432
fill = iota 0 0.09

[buffer columns]
type = s32
count = 786432
fill = random 0 71000

[buffer values]
type = s32
count = 786432
fill = random -99 99

[buffer x]
type = s32
count = 71000
fill = random -99 99

[buffer y]
type = s32
count = 71000

[launch spmv_coordinates]
grid = 1536
block = 512
args = rows, columns, values, x, y, 786432
