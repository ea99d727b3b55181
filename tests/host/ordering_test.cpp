#include "tests/host/recorder.hpp"

#include <pthread.h>
#include <semaphore.h>

#include <condition_variable>
#include <future>
#include <latch>
#include <shared_mutex>
#include <thread>

namespace lanewise::sim {
namespace {

using enum std::memory_order;
using step = std::function<void()>;

class HostOrdering : public observed_test {
 protected:
  void write_value() { at<int>(0) = 1; }
  void read_value() { EXPECT_EQ(+at<int>(0), 1); }

  // One thread writes and sends; later, another receives and reads. What makes it later is a
  // relaxed flag, which orders nothing.
  bool orders(const step& send, const step& receive) {
    std::atomic<bool> is_sent = false;
    std::thread sender([&] {
      write_value();
      send();
      is_sent.store(true, relaxed);
    });
    while (!is_sent.load(relaxed)) std::this_thread::yield();
    receive();
    read_value();
    sender.join();
    return !has_raced();
  }

  template <class Lock>
  bool lock_orders() {
    Lock lock;
    const auto pass = [&lock] { const std::scoped_lock held(lock); };
    return orders(pass, pass);
  }

  std::atomic<int> flag = 0;
};

TEST_F(HostOrdering, CreationAndJoin) {
  write_value();
  std::thread([this] { write_value(); }).join();
  read_value();
  EXPECT_FALSE(has_raced());
}

TEST_F(HostOrdering, JoinFollowsThreadLocalDestructorsAndExit) {
  struct last_writer {
    ~last_writer() { *target = 1; }
    int* target;
  };
  std::thread([this] {
    thread_local const last_writer writer{&at<int>(0)};
    pthread_exit(nullptr);
  }).join();
  read_value();
  EXPECT_FALSE(has_raced());
}

TEST_F(HostOrdering, Locks) {
  EXPECT_TRUE(lock_orders<std::mutex>());
  EXPECT_TRUE(lock_orders<std::recursive_timed_mutex>());
  EXPECT_TRUE(lock_orders<std::shared_mutex>());
}

TEST_F(HostOrdering, TwoDifferentLocksDoNot) {
  std::mutex one;
  std::mutex other;
  EXPECT_FALSE(orders([&] { const std::scoped_lock held(one); },
                      [&] { const std::scoped_lock held(other); }));
}

TEST_F(HostOrdering, PosixObjects) {
  sem_t semaphore;
  sem_init(&semaphore, 0, 0);
  EXPECT_TRUE(orders([&] { sem_post(&semaphore); }, [&] { sem_wait(&semaphore); }));

  pthread_spinlock_t lock;
  pthread_spin_init(&lock, PTHREAD_PROCESS_PRIVATE);
  const auto pass = [&lock] {
    pthread_spin_lock(&lock);
    pthread_spin_unlock(&lock);
  };
  EXPECT_TRUE(orders(pass, pass));

  pthread_barrier_t barrier;
  pthread_barrier_init(&barrier, nullptr, 2);
  const std::jthread writer([&] {
    write_value();
    pthread_barrier_wait(&barrier);
  });
  pthread_barrier_wait(&barrier);
  read_value();
  EXPECT_FALSE(has_raced());
}

TEST_F(HostOrdering, ConditionVariablesPassTheMutexBothWays) {
  std::mutex mutex;
  std::condition_variable changed;
  bool is_done = false;
  std::unique_lock held(mutex);
  const std::jthread writer([&] {
    const std::scoped_lock also_held(mutex);
    changed.notify_one();
    write_value();
    is_done = true;
  });
  write_value();
  changed.wait(held, [&] { return is_done; });
  read_value();
  EXPECT_FALSE(has_raced());
}

TEST_F(HostOrdering, OneTimeInitialisation) {
  std::once_flag once;
  const auto call = [&once] { std::call_once(once, [] {}); };
  EXPECT_TRUE(orders(call, call));
  const auto initialise = [] { static const std::string text(40, 'x'); };
  EXPECT_TRUE(orders(initialise, initialise));
}

TEST_F(HostOrdering, AtomicsAndFences) {
  const auto fenced_store = [&] {
    std::atomic_thread_fence(release);
    flag.store(1, relaxed);
  };
  const auto fenced_load = [&] {
    flag.load(relaxed);
    std::atomic_thread_fence(acquire);
  };
  EXPECT_TRUE(orders([&] { flag.store(1, release); }, [&] { flag.load(acquire); }));
  EXPECT_TRUE(orders([&] { ++flag; }, [&] { flag.exchange(0); }));
  EXPECT_TRUE(orders(fenced_store, [&] { flag.load(acquire); }));
  EXPECT_TRUE(orders([&] { flag.store(1, release); }, fenced_load));
}

TEST_F(HostOrdering, ARelaxedLoadDoesNot) {
  EXPECT_FALSE(orders([&] { flag.store(1, release); }, [&] { flag.load(relaxed); }));
}

TEST_F(HostOrdering, ARelaxedStoreDoesNot) {
  EXPECT_FALSE(orders([&] { flag.store(1, relaxed); }, [&] { flag.load(acquire); }));
}

TEST_F(HostOrdering, FuturesAndLatches) {
  std::promise<void> promise;
  const std::future<void> future = promise.get_future();
  EXPECT_TRUE(orders([&] { promise.set_value(); }, [&] { future.wait(); }));
  std::latch latch(1);
  EXPECT_TRUE(orders([&] { latch.count_down(); }, [&] { latch.wait(); }));
  std::async(std::launch::async, [this] { write_value(); }).get();
  read_value();
  EXPECT_FALSE(has_raced());
}

// The second round reuses the threads of the first.
TEST_F(HostOrdering, OpenMpRegionsBarriersAndCriticalSections) {
  for (int round = 0; round < 2; ++round) {
    write_value();
#pragma omp parallel num_threads(3)
    {
      read_value();
#pragma omp barrier
#pragma omp critical
      write_value();
#pragma omp for schedule(dynamic)
      for (int i = 0; i < 3; ++i) flag.load(relaxed);
#pragma omp critical(named)
      write_value();
    }
#pragma omp parallel for num_threads(3) schedule(static, 1) ordered
    for (int i = 0; i < 6; ++i) {
#pragma omp ordered
      write_value();
    }
  }
  EXPECT_FALSE(has_raced());
}

TEST_F(HostOrdering, OpenMpLoopsSectionsAndTasks) {
  write_value();
#pragma omp parallel for num_threads(3) schedule(dynamic)
  for (int i = 0; i < 30; ++i) read_value();
#pragma omp parallel sections num_threads(2)
  {
    read_value();
#pragma omp section
    read_value();
  }
#pragma omp parallel num_threads(3)
#pragma omp single
  {
#pragma omp task
    write_value();
#pragma omp taskwait
#pragma omp taskloop
    for (int i = 0; i < 6; ++i) read_value();
  }
  EXPECT_EQ(take_events().size(), 40);
  EXPECT_FALSE(has_raced());
}

TEST_F(HostOrdering, OpenMpMembersAreUnorderedBetweenBarriers) {
#pragma omp parallel num_threads(2)
  {
#pragma omp barrier
    write_value();
#pragma omp barrier
  }
  EXPECT_TRUE(has_raced());
}

}  // namespace
}  // namespace lanewise::sim
