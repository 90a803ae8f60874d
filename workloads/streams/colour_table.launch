# 1572864 pixels and a table of 128 KiB
[buffer in]
type = u8
count = 6291456
fill = random 0 256

[buffer table]
type = u32
count = 32768
fill = random 0 4294967296

[buffer out]
type = u32
count = 1572864

[launch colour_table]
grid = 528
block = 256
args = in, table, out, 1572864
