// The program's life under lanestep: its start, its forks, its fatal signals and its exit.
#include "channel.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <ucontext.h>
#include <unistd.h>

// The command that starts lanestep, as words that each end in NUL, then an empty one. The linker may supply it.
extern "C" __attribute__((weak)) const char __lanestep_launcher[];

namespace lanestep_stub {

int control_socket = -1, memory_file = -1;

namespace {

enum { CANNOT_START = 125, CRASH_FRAMES = 64, SIGNAL_STACK_BYTES = 1 << 17, LAUNCHER_WORDS = 16 };
enum Access { READING, WRITING, UNKNOWN };

pid_t own_process;
char **own_arguments;

// A program that was started by itself becomes `lanestep run PROGRAM -- ARGUMENTS`.
[[noreturn]] void restart_under_lanestep() {
  size_t count = 0;
  while (own_arguments && own_arguments[count]) count++;
  const char **command = (const char **)calloc(LAUNCHER_WORDS + count + 4, sizeof *command), **next = command;
  const char *launcher = __lanestep_launcher ? __lanestep_launcher : "";
  for (; *launcher && next < command + LAUNCHER_WORDS; launcher += strlen(launcher) + 1) *next++ = launcher;
  const char **fallback = next == command ? next++ : next - 1;
  *next++ = "run", *next++ = realpath("/proc/self/exe", nullptr), *next++ = "--";
  for (size_t i = 1; i < count; i++) *next++ = own_arguments[i];
  if (*command) execv(*command, (char **)command);
  *fallback = "lanestep";
  execvp(*fallback, (char **)fallback);
  perror("This program runs on lanestep's simulated GPU, and `lanestep` could not be started");
  _exit(CANNOT_START);
}

Access access_of(const ucontext_t *context) {
#ifdef __x86_64__
  return context->uc_mcontext.gregs[REG_ERR] & 2 ? WRITING : READING;
#else
  (void)context;
  return UNKNOWN;
#endif
}

// Waits here while lanestep explains the signal or shows it in the debugger. It answers 0 if the fault was
// its own doing and the access may be tried again.
void on_signal(int number, siginfo_t *info, void *context) {
  if (getpid() == own_process || number == SIGSEGV) {
    // A signal that was sent may have come in the middle of a message.
    if (info->si_code <= 0) disconnect();
    uint64_t frames[CRASH_FRAMES];
    size_t count = backtrace(frames, CRASH_FRAMES);
    const Word words[] = {number, info->si_code > 0, info->si_addr, access_of((ucontext_t *)context)};
    if (forward("signal", words, 4, frames, count * sizeof *frames) == 0) return;
  }
  signal(number, SIG_DFL);
  raise(number);
}

void catch_fatal_signals() {
  static char stack[SIGNAL_STACK_BYTES];
  const stack_t alternate = {stack, 0, sizeof stack};
  sigaltstack(&alternate, nullptr);
  struct sigaction action = {};
  action.sa_sigaction = on_signal;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  const int fatal[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
  for (int number : fatal) sigaction(number, &action, nullptr);
}

// Lanestep writes to the control socket only to let forked processes outlive a program that has ended by itself.
void *end_with_lanestep(void *) {
  char leave;
  ssize_t got;
  do got = recv(control_socket, &leave, 1, MSG_PEEK);
  while (got < 0 && (errno == EINTR || errno == ECONNRESET));
  if (got == 0) kill(getpid(), SIGKILL);
  return nullptr;
}

void before_fork() {
  if (pages_are_shared && getpid() == own_process) call("fork");
}

// PR_SET_PDEATHSIG would not do here: it strikes as soon as the thread that forked ends.
void after_fork() {
  disconnect();
  settle_bequests(true);
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before); // so that the new thread takes none of the program's signals
  pthread_t watcher;
  if (pthread_create(&watcher, nullptr, end_with_lanestep, nullptr) == 0) pthread_detach(watcher);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

uint64_t load_address() {
  uint64_t address = 0;
  dl_iterate_phdr([](dl_phdr_info *program, size_t, void *out) { return *(uint64_t *)out = program->dlpi_addr, 1; },
                  &address);
  return address;
}

// This runs even before the constructors of shared libraries, which may be the first to call the runtime.
__attribute__((section(".preinit_array"), used)) void (*const keep_arguments)(int, char **) =
    [](int, char **arguments) { own_arguments = arguments; };

// The priority puts this constructor before the program's own.
__attribute__((constructor(101))) void before_main() { start(); }

__attribute__((destructor(101))) void after_main() {
  if (getpid() == own_process) call("exit");
}

} // namespace

void start() {
  if (own_process) return;
  own_process = getpid();
  const char *given = getenv("LANESTEP_CHANNEL");
  int parent, by_lines;
  if (!given || sscanf(given, "%d %d %d %d", &control_socket, &memory_file, &parent, &by_lines) != 4)
    restart_under_lanestep();
  // Programs that this one starts get a device of their own.
  unsetenv("LANESTEP_CHANNEL");
  fcntl(control_socket, F_SETFD, FD_CLOEXEC);
  fcntl(memory_file, F_SETFD, FD_CLOEXEC);

  prctl(PR_SET_PDEATHSIG, SIGKILL);
  prctl(PR_SET_PTRACER, parent); // lets the GDB that lanestep starts attach
  if (by_lines) setvbuf(stdout, nullptr, _IOLBF, 0);
  pthread_atfork(before_fork, [] { settle_bequests(false); }, after_fork);
  catch_fatal_signals();
  call("start", load_address());
}

} // namespace lanestep_stub
