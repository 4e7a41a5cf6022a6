//! Kubernetes' feature gates, but for those that are on in every known version.

use holdfast_core::KubeVersion;

macro_rules! gates {
    ($($name:ident $signs:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Gate {
            $($name),*
        }

        impl Gate {
            pub const ALL: &[Self] = &[$(Self::$name),*];

            fn signs(self) -> &'static [u8] {
                match self {
                    $(Self::$name => $signs.as_bytes()),*
                }
            }
        }
    };
}

include!("../tables/gates.rs");

impl Gate {
    /// By default, and as in the nearest version that holdfast knows.
    pub fn is_on(self, version: KubeVersion) -> bool {
        let column = version.nearest_known().minor() - KubeVersion::OLDEST.minor();
        self.signs().get(usize::from(column)) == Some(&b'+')
    }
}
