// Debian's libproc2.a calls libsystemd for columns that gpumemtop never asks for. These functions replace
// libsystemd, so that the tarball's binary needs only glibc. They answer as on a machine without systemd.
#include <errno.h>
#include <sys/types.h>

#define NO_DATA(name, key_type, result_type)                                                                 \
    int name(key_type key, result_type result);                                                              \
    int name(key_type key, result_type result)                                                               \
    {                                                                                                        \
        (void)key;                                                                                           \
        (void)result;                                                                                        \
        return -ENODATA;                                                                                     \
    }

NO_DATA(sd_pid_get_machine_name, pid_t, char **)
NO_DATA(sd_pid_get_owner_uid, pid_t, uid_t *)
NO_DATA(sd_pid_get_session, pid_t, char **)
NO_DATA(sd_pid_get_slice, pid_t, char **)
NO_DATA(sd_pid_get_unit, pid_t, char **)
NO_DATA(sd_pid_get_user_unit, pid_t, char **)
NO_DATA(sd_session_get_seat, const char *, char **)
