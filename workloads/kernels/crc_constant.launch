# 4096 packets of 256 bytes
[buffer table]
type = u32
count = 256
symbol = table
fill = random 0 4294967296

[buffer packets]
type = u8
count = 1048576
fill = random 0 256

[buffer sums]
type = u32
count = 4096

[launch crc_constant]
grid = 32
block = 128
args = packets, sums, 256
