//! The primitives, and the macros that declare them and their builders.

/// A method of a builder. The word before the C option's name says what it takes.
macro_rules! option {
    ($(#[$doc:meta])* text $name:ident) => {
        option!($(#[$doc])* $name(expression: &str) |call, options| options.$name = call.text(expression));
    };
    ($(#[$doc:meta])* flag $name:ident) => {
        option!($(#[$doc])* $name(on: bool) |_call, options| options.$name = on.into());
    };
    ($(#[$doc:meta])* number $name:ident $type:ident) => {
        option!($(#[$doc])* $name(value: $type) |_call, options| options.$name = value as _);
    };
    ($(#[$doc:meta])* input $name:ident) => {
        option!($(#[$doc])* $name(items: impl Input<'a>) |call, options| options.$name = call.input(items));
    };
    ($(#[$doc:meta])* output $name:ident) => {
        option!($(#[$doc])* $name(items: impl Output<'a>) |call, options| options.$name = call.output(items));
    };
    ($(#[$doc:meta])* values $into:ident) => {
        option!($(#[$doc])* values(values: impl Input<'a>, $into: impl Output<'a>) |call, options| {
            options.values = call.input(values);
            options.$into = call.output($into);
        });
    };
    ($(#[$doc:meta])* segments $how:ident) => {
        option!($(#[$doc])* segments(segments: &'a crate::Segments<'a>) |call, options| {
            options.segments = call.$how(segments);
        });
    };
    (bindings) => {
        option!(
            /// Adds the next of the expressions' params `p0`, `p1`, ...
            param(value: impl crate::Scalar) |call, options| {
                call.param(value);
                crate::call::bind!(options, call);
            }
        );
        option!(
            /// Adds the next of the expressions' tables `t0`, `t1`, ...
            table(items: impl Input<'a>) |call, options| {
                call.table(items);
                crate::call::bind!(options, call);
            }
        );
    };
    ($(#[$doc:meta])* $name:ident($($parameter:ident: $type:ty),*) |$call:ident, $options:ident| $body:expr) => {
        $(#[$doc])*
        pub fn $name(mut self, $($parameter: $type),*) -> Self {
            let ($call, $options) = (&mut self.call, &mut self.options);
            $body;
            self
        }
    };
}

/// A call that is being put together, with a method for each option.
macro_rules! builder {
    ($(#[$doc:meta])* $name:ident($c:ident) { $($(#[$option_doc:meta])* $($word:ident)+,)* }) => {
        $(#[$doc])*
        #[must_use = "nothing happens until `run` is called"]
        pub struct $name<'a> {
            call: crate::call::Call<'a>,
            options: sys::$c,
            launch: Box<dyn FnOnce(*mut sys::gpuprim_stream, &sys::$c) -> sys::gpuprim_status>,
        }

        impl<'a> $name<'a> {
            fn defaults() -> sys::$c {
                sys::sized!($c)
            }

            $(option!($(#[$option_doc])* $($word)+);)*

            /// Runs on this stream, and so on its device.
            pub fn on(mut self, stream: &'a crate::Stream) -> Self {
                self.call.stream = Some(stream);
                self
            }

            /// Makes the call. It has finished with borrowed host memory when it returns; other work is only queued.
            pub fn run(self) -> crate::Result<()> {
                let Self { call, options, launch } = self;
                call.run(|stream| launch(stream, &options))
            }
        }
    };
}

/// A function that starts a builder. Its parameters are those of the C function, between the stream and the options.
macro_rules! primitive {
    (@type Input $a:lifetime) => { impl Input<$a> };
    (@type Output $a:lifetime) => { impl Output<$a> };
    (@type usize $a:lifetime) => { usize };
    (@lower Input $call:ident $value:ident) => { $call.input($value) };
    (@lower Output $call:ident $value:ident) => { $call.output($value) };
    (@lower usize $call:ident $value:ident) => { $value as u64 };
    (
        $(#[$doc:meta])*
        $name:ident($($parameter:ident: $kind:ident),*) -> $builder:ident = $c:ident $(($first:ident))?
    ) => {
        $(#[$doc])*
        pub fn $name<'a>($($parameter: primitive!(@type $kind 'a)),*) -> $builder<'a> {
            let mut call = crate::call::Call::default();
            $(let $parameter = primitive!(@lower $kind call $parameter);)*
            $builder {
                call,
                options: $builder::defaults(),
                // SAFETY: `call` holds all that the arguments and the options point to, and orders the work on it.
                launch: Box::new(move |stream, options| unsafe {
                    sys::$c(stream, $(sys::$first,)? $($parameter,)* options)
                }),
            }
        }
    };
}

mod folds;
mod moves;
mod order;
mod selection;
mod sorted;

pub use folds::*;
pub use moves::*;
pub use order::*;
pub use selection::*;
pub use sorted::*;
