# 1024 candidates below 2^32
[buffer candidates]
type = u32
count = 1024
fill = random 100000 4294967296

[buffer is_prime]
type = u8
count = 1024

[launch prime_test]
grid = 16
block = 64
args = candidates, is_prime
