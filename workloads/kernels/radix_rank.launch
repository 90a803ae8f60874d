# 48 tiles of 256 keys, in 8 passes of 4 bits
[buffer keys]
type = u32
count = 12288
fill = random 0 4294967296

[launch radix_rank]
grid = 48
block = 256
args = keys
