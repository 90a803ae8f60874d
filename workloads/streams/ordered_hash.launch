# 262144 keys into 524288 slots
[buffer keys]
type = u32
count = 262144
fill = random 1 4294967296

[buffer table]
type = u32
count = 524288

[launch ordered_hash]
grid = 1024
block = 256
args = keys, table, 262144, 524287
