# 65536 strings of about 11 letters, in slots of 40 bytes
[buffer in]
type = s8
count = 2621440
fill = random 97 123

[buffer out]
type = s8
count = 2621440

[launch copy_strings]
grid = 256
block = 256
args = in, out, 65536, 40
