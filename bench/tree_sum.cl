kernel void tree_sum(global const int* in, global int* out) {
  local int sums[256];
  const uint thread = get_local_id(0);
  sums[thread] = in[get_global_id(0)];
  for (uint width = 128; width > 0; width /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (thread < width) sums[thread] += sums[thread + width];
  }
  if (thread == 0) out[get_group_id(0)] = sums[0];
}
