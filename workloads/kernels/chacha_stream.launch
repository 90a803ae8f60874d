# 20480 blocks of 64 bytes
[buffer key]
type = u32
count = 8
fill = random 0 4294967296

[buffer text]
type = u32
count = 327680
fill = random 0 4294967296

[launch chacha_stream]
grid = 40
block = 512
args = key, text, 10
