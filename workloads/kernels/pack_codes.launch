# 96 runs of 2048 symbols
[buffer symbols]
type = u8
count = 196608
fill = random 0 64

[buffer lengths]
type = u32
count = 96

[buffer packed]
type = u32
count = 98304

[launch pack_codes]
grid = 24
block = 128
args = symbols, lengths, packed, 2048
