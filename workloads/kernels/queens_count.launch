# 512 starts on a board of 8 by 8
[buffer solutions]
type = u32
count = 512

[launch queens_count]
grid = 16
block = 32
args = solutions, 8
