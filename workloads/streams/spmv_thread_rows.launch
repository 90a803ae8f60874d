# 65536 rows of 6 to 21 entries
[buffer starts]
type = s32
count = 65536
fill = iota 0 21

[buffer lengths]
type = s32
count = 65536
fill = random 6 22

[buffer offsets]
type = s16
count = 1376256
fill = random 0 2000

[buffer values]
type = f64
count = 1376256
fill = random -1 1

[buffer x]
type = f64
count = 67536
fill = random -1 1

[buffer y]
type = f64
count = 65536

[launch spmv_thread_rows]
grid = 512
block = 128
args = starts, lengths, offsets, values, x, y, 65536
