# 120 entries of 16384 rows that are 2 KiB apart
[buffer matrix]
type = f32
count = 8388608
fill = random 0 1

[buffer places]
type = s32
count = 16384

[launch pitched_rows]
grid = 128
block = 128
args = matrix, places, 16384, 512, 120
