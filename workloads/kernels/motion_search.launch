# 64 blocks of 16 x 16 pixels, 256 offsets each
[buffer current]
type = u8
count = 16384
fill = random 0 256

[buffer previous]
type = u8
count = 20736
fill = random 0 256

[buffer best]
type = u32
count = 64

[launch motion_search]
grid = 8, 8
block = 16, 16
args = current, previous, best, 128
