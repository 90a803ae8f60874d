# 8 patterns of 8 letters in a text of 65536
[buffer text]
type = u8
count = 65544
fill = random 0 4

[buffer patterns]
type = u8
count = 64
fill = random 0 4

[buffer counts]
type = u32
count = 8

[launch substring_count]
grid = 256
block = 256
args = text, patterns, counts, 8, 8
