# 16384 keys of up to 96 letters
[buffer letters]
type = u8
count = 1572864
fill = random 0 40

[buffer hashes]
type = u64
count = 16384

[launch string_hash]
grid = 64
block = 256
args = letters, hashes, 96
