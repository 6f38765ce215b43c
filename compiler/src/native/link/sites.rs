//! The table of call sites, which serves the collector, the unwinder and stack traces.

use jaot_abi::image::{Frame, SITE_PAGE_SHIFT, Site, Slice};
use rustc_hash::FxHashMap;

use super::Linker;
use super::image::Image;
use crate::llvm::MachineCode;
use crate::ssa::Symbol;

pub struct Sites(Vec<Site>);

impl Linker {
    /// Takes the functions in the order of the code, each with its offset.
    pub(super) fn describe_sites<'a>(&mut self, functions: impl Iterator<Item = (&'a MachineCode, u32)>) -> Sites {
        let mut root_sets = FxHashMap::<&[u32], u32>::default();
        let mut sites = Vec::new();
        for (code, start) in functions {
            let mut frames: Vec<u32> = Vec::new();
            for frame in &code.frames {
                let super::Target::Number(class) = self.resolve(Symbol::Class(frame.method.class), 0) else {
                    unreachable!("a class is a number");
                };
                let caller = frame.caller.map_or(0, |caller| frames[caller.index()]);
                frames.push(
                    self.image.add(&[Frame { class, method: frame.method.index, bci: frame.bci, caller }]).address,
                );
            }
            for site in &code.sites {
                let add = || self.image.add(&[&[site.roots.len() as u32], &site.roots[..]].concat()).address;
                let roots = *root_sets.entry(&site.roots).or_insert_with(add);
                sites.push(Site {
                    return_offset: start + site.return_offset,
                    frame: frames[site.frame.index()],
                    roots_and_handler: roots | if site.has_handler { Site::HANDLER } else { 0 },
                });
            }
        }
        Sites(sites)
    }
}

impl Sites {
    /// Returns the sites and their index by page.
    pub fn write(&self, image: &mut Image, code_size: u32) -> (Slice, Slice) {
        let first_site = |page: u32| self.0.partition_point(|site| site.return_offset >> SITE_PAGE_SHIFT < page) as u32;
        let pages: Vec<u32> = (0..=(code_size >> SITE_PAGE_SHIFT) + 1).map(first_site).collect();
        (image.add(&self.0), image.add(&pages))
    }
}
