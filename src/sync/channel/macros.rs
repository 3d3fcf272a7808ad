//! The syntax of `select!`. All of its work is done by the functions in `select.rs`.

/// Waits until one of several sends and receives can proceed, and runs the arm of that operation.
///
/// The syntax is the same as in crossbeam-channel. The arms may use different kinds of channel and
/// different item types.
///
/// This macro blocks the thread. In a task, use your runtime's `select!` on the channels' futures.
///
/// ```
/// use lockfree_games::sync::channel::{self, select};
/// use std::time::Duration;
///
/// let (_job_sender, jobs) = channel::unbounded::<String>();
/// let (results, _result_receiver) = channel::bounded(1);
/// let outcome = select! {
///     recv(jobs) -> job => format!("received {job:?}"),
///     send(results, 42) -> sent => format!("sent: {sent:?}"),
///     default(Duration::from_secs(1)) => "timed out".to_owned(),
/// };
/// assert_eq!(outcome, "sent: Ok(())");
/// ```
///
/// # Which arm runs
///
/// - Exactly one arm runs. The other arms send and receive nothing.
/// - If several arms are ready, each has the same chance. A disconnected channel counts as ready,
///   and its arm gets an error.
/// - A `default` arm runs if no other arm is ready now. A `default(timeout)` arm runs if no other
///   arm becomes ready in time. Without a default, the thread waits until an arm is ready.
/// - The arms are checked one after another, and not at one instant. As in crossbeam-channel, a
///   select with several arms runs its default only after two passes have found none ready.
/// - To disable a `recv` arm, give it the receiver from [`never`](crate::sync::channel::never).
///
/// # Send arms
///
/// A `send` arm evaluates its item only after it has *won*, which means that the select has chosen
/// it. The arm holds room in the channel while the item's expression runs. If the expression panics
/// or returns early, the arm releases the room. If the channel is closed in the meantime, the arm
/// gets its item back in the error. Otherwise the item is sent.
///
/// With a capacity of zero, a `send` arm wins when a receiver arrives. After that, the arm never
/// waits for another receiver:
///
/// - If the receiver is a thread, it waits for the arm's item, even in `try_recv` or after its
///   deadline.
/// - If the receiver is a task, it may be cancelled, or it may take another sender's item. The
///   channel then keeps the arm's item for the next receiver, and the arm gets `Ok`. Like any
///   queued item, this item can still be received after a close, and is dropped with the last
///   receiver.
#[doc(hidden)]
#[macro_export]
macro_rules! __select {
    ($($arms:tt)+) => {
        $crate::__select_arms!(Any [] [] $($arms)+)
    };
}

/// Like [`select!`](crate::sync::channel::select!), but if several arms are ready, the one that is
/// written first runs.
///
/// ```
/// use lockfree_games::sync::channel::{self, select_biased};
///
/// let [(urgent_sender, urgent), (sender, ordinary)] = [(); 2].map(|()| channel::bounded(1));
/// sender.send("later").unwrap();
/// urgent_sender.send("first").unwrap();
/// let item = select_biased! {
///     recv(urgent) -> item => item,
///     recv(ordinary) -> item => item,
/// };
/// assert_eq!(item, Ok("first"));
/// ```
#[doc(hidden)]
#[macro_export]
macro_rules! __select_biased {
    ($($arms:tt)+) => {
        $crate::__select_arms!(Biased [] [] $($arms)+)
    };
}

/// Parses one arm at a time. The first pair of brackets collects the `send` and `recv` arms, and
/// the second pair collects the default.
///
/// A channel expression may be an `if` whose branches are references. With a plain `&` before it,
/// the compiler would expect the branches to be handles, and would reject the references. `&*&`
/// hides the expected type from the branches.
#[doc(hidden)]
#[macro_export]
macro_rules! __select_arms {
    (@add $order:tt [$($arms:tt)*] $default:tt recv($receiver:expr $(,)?) ($pattern:pat) $body:tt
        $($rest:tt)*) => {
        $crate::__select_arms!($order [$($arms)* (arm RecvArm(&*&$receiver) () $pattern => $body)]
            $default $($rest)*)
    };
    (@add $order:tt [$($arms:tt)*] $default:tt send($sender:expr, $item:expr $(,)?) ($pattern:pat)
        $body:tt $($rest:tt)*) => {
        $crate::__select_arms!($order [$($arms)* (arm SendArm(&*&$sender) ($item) $pattern => $body)]
            $default $($rest)*)
    };
    (@add $order:tt $arms:tt [] default() () $body:tt $($rest:tt)*) => {
        $crate::__select_arms!($order $arms [(Never) $body] $($rest)*)
    };
    (@add $order:tt $arms:tt [] default($timeout:expr $(,)?) () $body:tt $($rest:tt)*) => {
        $crate::__select_arms!($order $arms [(For($timeout)) $body] $($rest)*)
    };
    (@add $($wrong:tt)*) => {
        ::core::compile_error!(
            "an arm of `select!` is `recv(receiver) -> result => ...`, `send(sender, item) -> \
            result => ...`, or one `default => ...` or `default(timeout) => ...`"
        )
    };

    // All arms are parsed. The channels are borrowed for only one statement, so an arm's body may
    // move them.
    ($order:ident $arms:tt []) => {
        $crate::__select_arms!($order $arms [(Forever) (::core::unreachable!())])
    };
    ($order:ident
        [$(($arm:ident $kind:ident($end:expr) ($($item:expr)?) $pattern:pat => ($body:expr)))*]
        [($($wait:tt)+) ($default:expr)]) => {{
        $(let mut $arm = $crate::sync::channel::__private::$kind::new();)*
        {
            $(#[allow(unused_mut)] let mut $arm = $arm.guard();)*
            $crate::sync::channel::__private::run(
                &mut [$(&mut $arm.on($end)),*],
                $crate::sync::channel::__private::Order::$order,
                $crate::sync::channel::__private::Wait::$($wait)+,
            );
            $($arm.dismiss();)*
        }
        $(if $arm.has_won() {
            #[allow(unreachable_code, unused_mut, clippy::diverging_sub_expression)]
            let result = {
                let mut winner = $arm.winner();
                $(winner.put($item);)?
                winner.finish()
            };
            match result {
                $pattern => $body,
            }
        } else)* {
            $default
        }
    }};

    // A comma ends an arm. After a block, and after the last arm, it may be left out.
    ($order:ident $arms:tt $default:tt $name:ident $(($($arguments:tt)*))? $(-> $pattern:pat)?
        => $body:expr $(, $($rest:tt)*)?) => {
        $crate::__select_arms!(@add $order $arms $default $name($($($arguments)*)?) ($($pattern)?)
            ($body) $($($rest)*)?)
    };
    ($order:ident $arms:tt $default:tt $name:ident $(($($arguments:tt)*))? $(-> $pattern:pat)?
        => $body:block $($rest:tt)*) => {
        $crate::__select_arms!(@add $order $arms $default $name($($($arguments)*)?) ($($pattern)?)
            ($body) $($rest)*)
    };
    ($($wrong:tt)*) => {
        $crate::__select_arms!(@add)
    };
}
