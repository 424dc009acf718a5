// Sums over a workgroup of `kThreads`, without subgroups.

const kSumGroup = 16u;
var<workgroup> by_thread: array<u32, kThreads>;

// Returns the sum of the values of the threads before this one.
fn sum_before(value: u32, thread: u32) -> u32 {
  workgroupBarrier();
  by_thread[thread] = value;
  workgroupBarrier();
  let leader = thread - thread % kSumGroup;
  var sum = 0u;
  for (var other = leader; other < thread; other++) {
    sum += by_thread[other];
  }
  workgroupBarrier();
  if thread == leader + kSumGroup - 1u {
    by_thread[leader] = sum + value;
  }
  workgroupBarrier();
  for (var other = 0u; other < leader; other += kSumGroup) {
    sum += by_thread[other];
  }
  return sum;
}
