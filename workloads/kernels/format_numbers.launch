# 32768 numbers, in fields of 24 characters
[buffer numbers]
type = s64
count = 32768
fill = random -1000000000000000 1000000000000000

[buffer fields]
type = u8
count = 786432

[launch format_numbers]
grid = 128
block = 256
args = numbers, fields
