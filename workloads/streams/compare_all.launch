# 24 strings of 100 KiB
[buffer strings]
type = u32
count = 614400
fill = random 0 4294967296

[buffer distances]
type = s32
count = 576

[launch compare_all]
grid = 24, 24
block = 256
args = strings, distances, 6400
