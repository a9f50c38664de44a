// Each host thread talks to lanestep over a socket pair of its own, so one may block while others call.
#include "channel.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>
#include <unwind.h>

namespace lanestep_stub {
namespace {

// Waking a sleeping process takes longer than most calls do, so look a few times before sleeping.
enum { LOOKS = 200, BUFFER_BYTES = 1024 };

struct Channel {
  int socket = -1;
  bool counts_faults = false;
  size_t begin = 0, end = 0;
  char buffer[BUFFER_BYTES] = {};
};
thread_local Channel channel;

// Without lanestep there is no device, and nobody to tell.
[[noreturn]] void abandoned() {
  if (errno == EBADF || errno == ENOTSOCK) fputs("lanestep: the program has closed its line to the device\n", stderr);
  kill(getpid(), SIGKILL);
  _exit(1);
}

void disconnect_at_thread_exit() {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  static pthread_key_t key;
  pthread_once(&once, [] { pthread_key_create(&key, [](void *) { disconnect(); }); });
  pthread_setspecific(key, &channel);
}

void connect() {
  start();
  if (channel.socket >= 0) return;
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)) abandoned();
  int32_t who[] = {getpid(), gettid()};
  iovec text = {who, sizeof who};
  alignas(cmsghdr) char rights[CMSG_SPACE(sizeof(int))] = {};
  msghdr message = {};
  message.msg_iov = &text, message.msg_iovlen = 1;
  message.msg_control = rights, message.msg_controllen = sizeof rights;
  cmsghdr *header = CMSG_FIRSTHDR(&message);
  header->cmsg_level = SOL_SOCKET, header->cmsg_type = SCM_RIGHTS, header->cmsg_len = CMSG_LEN(sizeof(int));
  memcpy(CMSG_DATA(header), &ends[1], sizeof(int));
  if (TEMP_FAILURE_RETRY(sendmsg(control_socket, &message, MSG_NOSIGNAL)) < 0) abandoned();
  close(ends[1]);
  channel.socket = ends[0];
  disconnect_at_thread_exit();
}

void send_all(const void *data, size_t bytes) {
  for (size_t done = 0; done < bytes;) {
    ssize_t sent = TEMP_FAILURE_RETRY(send(channel.socket, (const char *)data + done, bytes - done, MSG_NOSIGNAL));
    if (sent < 0) abandoned();
    done += sent;
  }
}

void send_request(Request &request, const void *payload, size_t payload_bytes) {
  request.payload_bytes = payload_bytes;
  char both[BUFFER_BYTES];
  size_t together = payload_bytes <= sizeof both - sizeof request ? payload_bytes : 0;
  memcpy(both, &request, sizeof request);
  if (together) memcpy(both + sizeof request, payload, together);
  send_all(both, sizeof request + together);
  send_all(payload, payload_bytes - together);
}

void refill() {
  for (int look = 0;; look++) {
    ssize_t got = recv(channel.socket, channel.buffer, BUFFER_BYTES, look < LOOKS ? MSG_DONTWAIT : 0);
    if (got > 0) {
      channel.begin = 0, channel.end = got;
      return;
    }
    if (got == 0 || (errno != EAGAIN && errno != EINTR)) abandoned();
    sched_yield();
  }
}

void receive(void *into, size_t bytes) {
  for (size_t done = 0; done < bytes;) {
    if (channel.begin == channel.end) refill();
    size_t part = channel.end - channel.begin < bytes - done ? channel.end - channel.begin : bytes - done;
    memcpy((char *)into + done, channel.buffer + channel.begin, part);
    channel.begin += part, done += part;
  }
}

} // namespace

void disconnect() {
  if (channel.socket >= 0) close(channel.socket);
  channel = Channel();
}

size_t backtrace(uint64_t *frames, size_t most) {
  struct Walk {
    uint64_t *next, *end;
  } walk = {frames, frames + most};
  auto visit = [](_Unwind_Context *context, void *state) {
    Walk &walk = *(Walk *)state;
    int interrupted;
    // A signal leaves the address of the instruction itself; make it look like a return address.
    uint64_t address = _Unwind_GetIPInfo(context, &interrupted);
    *walk.next++ = address + interrupted;
    return walk.next == walk.end ? _URC_END_OF_STACK : _URC_NO_REASON;
  };
  _Unwind_Backtrace(visit, &walk);
  return walk.next - frames;
}

void answer(uint64_t value, const void *payload, size_t payload_bytes) {
  Request request = {};
  request.words[0] = value;
  send_request(request, payload, payload_bytes);
}

uint64_t forward(const char *name, const Word *words, size_t count, const void *payload, size_t payload_bytes) {
  int callers_errno = errno;
  if (channel.socket < 0) connect();
  Request request = {};
  strncpy(request.name, name, NAME_BYTES - 1);
  memcpy(request.words, words, count * sizeof *words);
  backtrace(request.frames, FRAMES);
  if (channel.counts_faults) request.faults = faults_of_only_thread();
  send_request(request, payload, payload_bytes);

  Order order;
  for (receive(&order, sizeof order); order.what != Order::RETURN; receive(&order, sizeof order)) {
    alignas(uint64_t) char small[BUFFER_BYTES];
    char *text = order.payload_bytes <= sizeof small ? small : (char *)malloc(order.payload_bytes);
    receive(text, order.payload_bytes);
    obey(order, text);
    if (text != small) free(text);
    if (order.what == Order::CALL) break;
  }
  if (order.what == Order::RETURN) channel.counts_faults = order.words[1];
  errno = callers_errno;
  return order.words[0];
}

} // namespace lanestep_stub
