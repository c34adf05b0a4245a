# A rectangle of an image, which may reach past its edges, and the size to resample it to.

int32 left
int32 top
uint32 width
uint32 height
uint32 out_width
uint32 out_height
