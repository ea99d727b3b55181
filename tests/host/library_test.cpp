#include "tests/host/recorder.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <cstring>
#include <fstream>

namespace lanewise::sim {
namespace {

using testing::ElementsAre;

class HostLibrary : public observed_test {
 protected:
  void put(std::ptrdiff_t offset, const char* text) {
    std::memcpy(page + offset, text, std::strlen(text) + 1);
    take_events();
  }

  static bool was_called_from_here() {
    Dl_info reported;
    Dl_info own;
    dladdr(reinterpret_cast<const void*>(&hooks), &own);
    return dladdr(last_code(), &reported) != 0 && reported.dli_fbase == own.dli_fbase;
  }
};

TEST_F(HostLibrary, CopiesAreOneEvent) {
  std::memcpy(page, page - 8, 8);
  std::memmove(page + 4096, page + 16, 4);
  mempcpy(page + 4096, page - 16, 16);
  std::memset(page - 4096, 0, 3 * page_bytes);
  EXPECT_EQ(std::memcmp(page, page + 8, 4), 0);
  EXPECT_THAT(take_events(), ElementsAre("copy -8 to 0+8", "copy 16 to 4096+4", "write -4096+12288",
                                         "read 0+4", "read 8+4"));
  EXPECT_TRUE(was_called_from_here());
}

TEST_F(HostLibrary, StringsAreReadOnlyAsFarAsNeeded) {
  put(0, "lanes");
  put(16, "lamp");
  EXPECT_EQ(std::strlen(page), 5);
  EXPECT_GT(std::strcmp(page, page + 16), 0);
  EXPECT_TRUE(std::strchr(page, 'a') == page + 1);
  EXPECT_TRUE(std::strstr(page, "ne") == page + 2);
  EXPECT_THAT(take_events(),
              ElementsAre("read 0+6", "read 0+3", "read 16+3", "read 0+2", "read 0+4"));
  std::strncpy(page + 32, page, 8);
  std::strncat(page + 32, page + 16, 2);
  EXPECT_THAT(take_events(),
              ElementsAre("read 0+6", "write 32+8", "read 32+6", "read 16+2", "write 37+3"));
}

TEST_F(HostLibrary, InputCountsOnlyWhatArrived) {
  std::FILE* file = std::tmpfile();
  put(0, "ab\ncdefg");
  EXPECT_EQ(std::fwrite(page, 2, 4, file), 4);
  std::fseek(file, 0, SEEK_SET);
  EXPECT_TRUE(std::fgets(page + 16, 100, file) != nullptr);
  EXPECT_EQ(std::fread(page + 32, 1, 100, file), 5);
  EXPECT_EQ(pread(fileno(file), page + 48, 100, 1), 7);
  EXPECT_EQ(read(-1, page, 4), -1);
  EXPECT_EQ(write(fileno(file), page + 4, 3), 3);
  std::fclose(file);
  EXPECT_THAT(take_events(),
              ElementsAre("read 0+8", "write 16+4", "write 32+5", "write 48+7", "read 4+3"));
}

TEST_F(HostLibrary, StreamsAreTracedToTheProgram) {
  std::ofstream("/dev/null").write(page, 2000);
  EXPECT_TRUE(was_called_from_here());
  std::ifstream("/dev/zero").read(page, 100);
  EXPECT_TRUE(was_called_from_here());
  EXPECT_THAT(take_events(), ElementsAre("read 0+2000", testing::StartsWith("copy ")));
}

TEST_F(HostLibrary, PrintfReadsItsStrings) {
  put(0, "lanes");
  const int length =
      std::snprintf(page + 64, 100, "%%%*ld %.1Lf %g %.*s %-6s|", 2, 7L, 1.5L, 2.0, 3, page, page);
  EXPECT_EQ(length, 21);
  EXPECT_THAT(take_events(), ElementsAre("read 0+3", "read 0+6", "write 64+22"));
  EXPECT_TRUE(was_called_from_here());
  EXPECT_STREQ(page + 64, "% 7 1.5 2 lan lanes |");
}

TEST_F(HostLibrary, ScanfWritesWhatItAssigns) {
  // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): it is what is tested
  const int assigned = std::sscanf("1 2 3.5 ab]c x", "%hd %*d %lf %[]a-z] %d", &at<short>(0),
                                   &at<double>(8), page + 16, &at<int>(32));
  EXPECT_EQ(assigned, 3);
  EXPECT_THAT(take_events(), ElementsAre("write 0+2", "write 8+8", "write 16+5"));
}

}  // namespace
}  // namespace lanewise::sim
