# 4096 photons
[buffer depths]
type = f32
count = 4096

[buffer fates]
type = s32
count = 4096

[launch photon_walk]
grid = 32
block = 128
args = depths, fates, 12345, 4.0
