# 4096 places and 24 cities
[buffer places]
type = f32
count = 8192
fill = random -1.5 1.5

[buffer cities]
type = f32
count = 48
fill = random -1.5 1.5

[buffer nearest]
type = s32
count = 4096

[buffer distance]
type = f32
count = 4096

[launch great_circle]
grid = 16
block = 256
args = places, cities, nearest, distance, 24
