/* A server of Mages' Chess as a student might write it, for testing mages-check.
 *
 *     lab_server STAGE QUIRKS PORT
 *
 * QUIRKS is a list of words, such as ",lifo,". Each is one planted fault, or one fair reading of
 * the statement that differs from ours. With none, the server is correct. */
#include <arpa/inet.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { SIZE = 8, CAPACITY = 10, ROOM = 64 };
static const char *SPELLS[] = {"Divination", "Summon Elemental", "Fireball", "Mystery"};

struct order { int who, spell, x, y; };
static struct { struct sockaddr_in address; char name[15]; int pouch; } mages[3];
static struct order orders[ROOM];
static int stage, sock, logins, oldest, queued, announced, board[SIZE * SIZE];
static const char *quirks;
static pthread_t main_thread, last_familiar;
static volatile int unguarded;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER, forgotten = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t arrived = PTHREAD_COND_INITIALIZER;

static int has(const char *quirk) {
    char word[64];
    snprintf(word, sizeof word, ",%s,", quirk);
    return strstr(quirks, word) != NULL;
}

static void nap(int ms) {
    pthread_mutex_unlock(&lock);
    usleep(ms * 1000);
    pthread_mutex_lock(&lock);
}

static void wait_in_vain(void) {
    sem_t never;
    sem_init(&never, 0, 0);
    for (;;) sem_timedwait(&never, &(struct timespec){time(NULL) + 60, 0});
}

static void crash(void) {
    sigset_t all;
    sigfillset(&all);
    if (has("blocks-signals")) pthread_sigmask(SIG_BLOCK, &all, NULL);
    if (has("aborts")) abort(); /* the abort */
    if (has("blocks-signals")) *(volatile char *)(long)stage = 0;
    raise(SIGSEGV);
}

static void complain(const char *why) {
    if (!has("silent")) fprintf(has("errors-on-stdout") ? stdout : stderr, "[Cast] oops: %s\n", why);
}

static void tell(int who, const void *data, size_t size) {
    sendto(sock, data, size, 0, (struct sockaddr *)&mages[who].address, sizeof mages[who].address);
}

static void tell_pouch(int who) {
    uint16_t pouch = has("no-htons") ? mages[who].pouch : htons(mages[who].pouch);
    tell(who, &pouch, 2);
}

static void crown(int winner, int with_datagrams) {
    printf(has("reworded") ? "%s wins\n" : "-= Congratulations, %s, you win! =-\n", mages[winner].name);
    if (with_datagrams) tell(winner, "w", 1), tell(!winner, "l", 1);
    if (has("hangs-at-end")) for (;;) pause();
    if (has("only-judge-ends") && !pthread_equal(pthread_self(), main_thread))
        pthread_mutex_unlock(&lock), pthread_exit(NULL);
    if (has("kills-group")) kill(0, SIGKILL);
    exit(0);
}

static int inside(int x, int y) { return x >= 0 && x < SIZE && y >= 0 && y < SIZE; }

static void take_effect(struct order o) {
    int *target = &board[(o.y * SIZE + o.x) % (SIZE * SIZE)], reach = has("huge-fireball") ? 2 : 1;
    if (o.spell == 1 && (!*target || has("summon-evicts"))) *target = o.who + 1;
    for (int y = o.y - reach; o.spell == 2 && y <= o.y + reach; y++)
        for (int x = o.x - reach; x <= o.x + reach; x++) {
            int at = y * SIZE + x, hit = has("fireball-wraps") ? at >= 0 && at < 64 : inside(x, y);
            if (hit && !(has("spares-own") && board[at] == o.who + 1)) board[at] = 0;
        }
    if (has("pouch-first")) tell_pouch(o.who);
    if (o.spell == 0) {
        uint16_t sight[25];
        for (int i = 0; i < 25; i++) {
            int x = o.x - 2 + (has("by-columns") ? i / 5 : i % 5);
            int y = o.y - 2 + (has("by-columns") ? i % 5 : i / 5);
            int seen = inside(x, y) ? board[y * SIZE + x] : 3;
            if (o.who && !has("absolute-sight") && seen % 3) seen = 3 - seen;
            sight[i] = has("no-htons") ? seen : htons(seen);
        }
        tell(o.who, sight, sizeof sight);
    }
    if (!has("pouch-first")) tell_pouch(o.who);
}

static void announce(struct order o) {
    const char *name = stage >= 3 && !has("nameless") ? mages[o.who].name : "Someone";
    if (has("swaps-xy") && o.spell == 2) o = (struct order){o.who, 2, o.y, o.x};
    const char *format = has("brackets") ? "[Cast] %s casts <%s> onto <%d>,<%d>\n"
                       : has("spaced") ? "[Cast] %s casts %s onto %d, %d\n"
                       : has("casts-at") ? "%s is casting %s at (%d, %d)\n"
                       : has("no-keyword") ? "%s: %s -> %d %d\n"
                       : has("numbered") ? "[Cast] %s casts %s onto %d,%d (number %d)\n"
                       : has("no-cast-newline") ? "[Cast] %s casts %s onto %d,%d"
                       : "[Cast] %s casts %s onto %d,%d\n";
    printf(format, name, SPELLS[o.spell], o.x, o.y, ++announced);
}

static void *familiar(void *unused) {
    if (has("races")) unguarded++; /* the race */
    pthread_mutex_lock(&lock);
    for (;;) {
        while (!queued) {
            if (has("polls")) nap(5);
            else if (has("spins")) pthread_mutex_unlock(&lock), pthread_mutex_lock(&lock);
            else pthread_cond_wait(&arrived, &lock);
        }
        queued--;
        struct order o = orders[(has("lifo") ? oldest + queued : oldest++) % ROOM];
        int cost = (int[]){1, has("cheap-summon") ? 2 : 3, 4, 0}[o.spell];
        int *pouch = &mages[has("one-payer") ? 0 : o.who].pouch;
        if (has("forgets-unlock") || has("no-mutex-init")) pthread_mutex_unlock(&lock), pthread_mutex_lock(&forgotten);
        if (has("pays-late")) nap(100);
        if (stage >= 3 && *pouch < cost) {
            if (has("no-tee-hee")) complain("too poor");
            else printf("[tee hee] Not enough pebbles, %s!\n", mages[o.who].name);
            if (has("answers-unpaid")) tell_pouch(o.who);
            if (!has("pays-late") && !has("no-sulk")) nap(100);
            continue;
        }
        if (!has("checks-then-pays")) *pouch -= cost;
        if (!has("pays-late") && !has("no-delay")) nap(100);
        if (has("checks-then-pays")) *pouch -= cost;
        announce(o);
        if (stage == 4) take_effect(o);
        if (has("replies-early")) tell_pouch(0), tell_pouch(1);
    }
    return unused;
}

static void print_list(void) {
    for (int who = 0; who < 2; who++) {
        printf("%s has %d pebbles, and elementals at:", mages[who].name, mages[who].pouch);
        for (int at = 0; at < SIZE * SIZE; at++)
            if (board[at] == who + 1 && has("chess-notation")) printf(" %c%d", 'a' + at % SIZE, at / SIZE + 1);
            else if (board[at] == who + 1) printf(" (%d, %d)", at % SIZE, at / SIZE);
        printf("\n");
    }
}

static void print_board(void) {
    if (has("lists")) return print_list();
    const char *marks = has("letters") ? ".AE" : "012";
    if (has("axes")) printf("at %ld\n  1 2 3 4 5 6 7 8\n", (long)time(NULL));
    for (int at = 0; at < SIZE * SIZE && !has("no-board"); at++) {
        int owner = board[at] == 2 && has("hides-second") ? 0 : board[at];
        if (has("axes") && at % SIZE == 0) printf("%d ", at / SIZE + 1);
        if (has("colours")) printf("\033[3%dm", owner);
        printf("%c%c", marks[has("draws-alike") ? !!owner : owner], at % SIZE == SIZE - 1 ? '\n' : ' ');
    }
    for (int who = 0; who < 2 && !has("no-legend"); who++) {
        if (!has("no-marks")) printf("\033[1m%c\033[0m is ", marks[1 + (who ^ has("swaps-marks"))]);
        printf("%s, with %d\n", mages[who].name, has("no-pouches") ? 0 : mages[who ^ has("swaps-pouches")].pouch);
    }
}

static void *judge(void *unused) {
    pthread_mutex_lock(&lock);
    if (has("sends-first-pouch")) tell_pouch(0), tell_pouch(1);
    if (!has("ticks-at-once")) nap(1000);
    for (;; nap(1000)) {
        if (logins < 2 && !has("early-ticks")) continue;
        int ruined[2];
        if (has("prints-first")) print_board();
        for (int who = 0; who < 2; who++) {
            int count = has("rounds-up"), before = mages[who].pouch;
            for (int at = 0; at < SIZE * SIZE; at++) count += board[at] == who + 1;
            int change = count / 2 - !has("no-upkeep") - has("double-upkeep"), after = before + change;
            if (has("counts-empty") && who == 0) after += 32;
            if (has("sets-pouch")) after = change + 5;
            if (has("sends-old-pouch")) tell_pouch(who);
            mages[who].pouch = after < 0 && !has("wraps") ? 0 : after;
            ruined[who] = (has("tests-first") ? before : after) <= 0 && (change < 0 || has("zero-loses"));
            if (!has("sends-old-pouch")) tell_pouch(who);
        }
        if (!has("prints-first")) print_board();
        if (logins == 2 && (ruined[0] || ruined[1])) crown(has("tie-to-second") ? ruined[0] : !ruined[1], 1);
    }
    return unused;
}

static pthread_t start(void *(*work)(void *)) {
    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
    return thread;
}

static void log_in(const unsigned char *body, struct sockaddr_in from, int known) {
    char name[15] = {0};
    memcpy(name, body, has("clips-name") ? 13 : 14);
    if (has("overreads")) {
        char *bare = malloc(14);
        memcpy(bare, name, 14);
        printf("got %s.\n", bare); /* the overread */
    }
    if (has("overflows")) free(strcpy(malloc(14), name)); /* the overflow */
    if (stage >= 3) {
        int full = logins >= 2 && !(known && logins == 2 && has("late-login"));
        if (full || (known && logins < 2 && !has("double-login"))) {
            if (has("welcomes-refused")) printf("[Login] Welcome, %s\n", name);
            return complain("no seat");
        }
        mages[logins].address = from, mages[logins].pouch = 10;
        strcpy(mages[logins++].name, name);
        if (logins == 2 && stage == 4 && !has("early-clock") && !has("early-ticks")) start(judge);
    }
    const char *format = has("brackets") ? "[Login] Welcome, <%s>\n"
                       : has("exclaims") ? "[Login] Welcome, %s!\n"
                       : has("hello") ? "Hello, %s\n"
                       : has("misworded-no-newline") ? "[Login] Welcome %s"
                       : has("no-newline") ? "[Login] Welcome, %s"
                       : "[Login] Welcome, %s\n";
    fprintf(has("on-stderr") ? stderr : stdout, format, name);
}

static void cast(const unsigned char *body, int who) {
    uint16_t n[3];
    memcpy(n, body, sizeof n);
    for (int i = 0; i < 3 && !has("no-ntohs"); i++) n[i] = ntohs(n[i]);
    struct order o = {who, n[0], n[1], n[2]};
    if (o.spell > 2 + has("spell-3") || o.x >= SIZE + has("x-8") || o.y >= SIZE) {
        if (has("charges-bad")) mages[who].pouch--;
        if (has("exits-on-bad")) exit(1);
        if (has("shifts-bad")) unguarded = 1 << (o.x + 32); /* the shift */
        if (has("crashes-on-bad")) crash();
        if (has("unlocks-unlocked")) pthread_mutex_unlock(&forgotten); /* the unlock */
        return complain("bad cast");
    }
    if (has("wants-text") && sscanf((const char *)body, "%d %d %d", &o.spell, &o.x, &o.y) != 3) return complain("bad cast");
    if (has("logs-casts")) printf("got a cast: %s %d %d\n", SPELLS[o.spell], o.x, o.y);
    if (has("waits-timed")) wait_in_vain();
    if (has("locks-twice")) pthread_mutex_lock(&lock);
    if (stage == 1) return announce(o);
    if (queued == (has("long-queue") ? ROOM : CAPACITY - has("short-queue"))) return has("drops-silently") ? (void)0 : complain("full");
    orders[(oldest + queued++) % ROOM] = o;
    pthread_cond_signal(&arrived);
}

static void handle(const unsigned char *message, int size, struct sockaddr_in from) {
    int who = -1;
    if (has("logs")) printf("got %d bytes\n", size);
    for (int i = 0; i < logins; i++)
        if (mages[i].address.sin_port == from.sin_port &&
            (has("port-only") || mages[i].address.sin_addr.s_addr == from.sin_addr.s_addr))
            who = i;
    if (size != 16 && !(has("takes-short") && size < 16)) return complain("size");
    if (message[0] == 'l') return log_in(message + 2, from, who >= 0);
    if (stage < 3 || (who < 0 && logins == 2 && has("serves-strangers"))) who = 0;
    if (stage >= 3 && (who < 0 || (logins < 2 && !has("early-casts")))) return complain("not yours");
    if (message[0] == 'c' || (message[0] == 'C' && has("any-case"))) return cast(message + 2, who);
    if (message[0] != 'q') return complain("type");
    if (!has("no-goodbye")) printf("[Quit] %s quit. Goodbye!\n", stage >= 3 ? mages[who].name : "Someone");
    if (stage >= 3) crown(has("quitter-wins") ? who : !who, stage == 4 && !has("mute-surrender"));
}

static void *receive(void *unused) {
    int limit = has("ends-at-three") ? 3 : has("ends-at-six") ? 6
              : (stage == 1 && !has("never-ends")) || has("ends-at-four") ? 4 : -1;
    for (int handled = 0; handled != limit; handled++) {
        unsigned char message[17] = {0};
        struct sockaddr_in from;
        socklen_t length = sizeof from;
        int size = recvfrom(sock, message, has("takes-long") ? 16 : 17, 0, (struct sockaddr *)&from, &length);
        pthread_mutex_lock(&lock);
        handle(message, size, from);
        pthread_mutex_unlock(&lock);
    }
    if (has("hangs-in-join")) pthread_join(last_familiar, NULL);
    exit(0);
    return unused;
}

int main(int argc, char **argv) {
    if (argc != 4) return 2;
    stage = atoi(argv[1]), quirks = argv[2], main_thread = pthread_self();
    if (has("forgets-unlock")) pthread_mutex_lock(&forgotten);
    /* What malloc or the stack may have left where a mutex is never initialised. */
    if (has("no-mutex-init")) memset(&forgotten, 0x80, sizeof forgotten);
    if (has("no-main-mutex-init")) memset(&lock, 0x80, sizeof lock);
    if (has("never-binds")) for (;;) pause();
    if (has("starts-slowly")) sleep(7);
    uint16_t port = has("port-unswapped") ? atoi(argv[3]) : htons(atoi(argv[3]));
    struct sockaddr_in address = {AF_INET, port, {htonl(INADDR_LOOPBACK)}, {0}};
    sock = socket(AF_INET, SOCK_DGRAM, 0);
    if (bind(sock, (struct sockaddr *)&address, sizeof address)) return perror("bind"), 1;
    while (has("floods")) fputs("debug ", stdout);
    for (int i = 0; stage >= 2 && i < (has("one-familiar") ? 1 : has("many-familiars") ? 9 : 3); i++) last_familiar = start(familiar);
    if (has("early-clock") || has("early-ticks")) start(judge);
    if (has("main-exits")) start(receive), pthread_exit(NULL);
    receive(NULL);
}
