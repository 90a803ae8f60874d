# 409600 records of 64 bytes
[buffer accounts]
type = u64
count = 3276800
fill = value 1

[launch reset_field]
grid = 1600
block = 256
args = accounts, 409600, 5
