# 4096 messages of 128 bytes
[buffer messages]
type = u64
count = 65536
fill = random 0 9000000000000000000

[buffer digests]
type = u64
count = 32768

[launch wide_hash]
grid = 32
block = 128
args = messages, digests, 4096
