# 8192 points, 90 angles
[buffer points]
type = s16
count = 16384
fill = random 0 180

[buffer votes]
type = u32
count = 46080

[launch hough_votes]
grid = 90
block = 256
args = points, votes, 8192
