//! The local sizes that a launch can have.

/// The limits of one kernel's work-groups on one device.
pub struct GroupLimits {
    pub items: usize,
    pub along_axes: Vec<usize>,
    pub required: Option<[usize; 3]>,
}

/// Drivers that name a larger limit are not believed.
const MOST_ITEMS: usize = 1 << 16;

impl GroupLimits {
    pub fn most_along(&self, axis: usize) -> usize {
        self.along_axes.get(axis).map_or(1, |most| self.items.min(*most))
    }

    /// The possible local sizes, smallest first: a group that is too large for its local memory may
    /// spoil what runs later.
    pub fn sizes_for(&self, global: &[usize]) -> Vec<Vec<usize>> {
        if let Some(required) = self.required {
            return vec![required[..global.len()].to_vec()];
        }
        let mut sizes = vec![Vec::new()];
        for (axis, global) in global.iter().enumerate() {
            let longer = |size: &Vec<usize>| {
                let room = self.items.min(MOST_ITEMS) / items(size);
                let most = room.min(self.most_along(axis));
                let divisors =
                    (1..=most.min(*global)).filter(|items| global.is_multiple_of(*items));
                Vec::from_iter(divisors.map(|items| [&size[..], &[items]].concat()))
            };
            sizes = sizes.iter().flat_map(longer).collect();
        }
        sizes.sort_by_key(|size| items(size));
        sizes
    }

    /// A local size that suits a GPU, for a launch in which no driver chooses one.
    pub fn usual_size_for(&self, global: &[usize]) -> Option<Vec<usize>> {
        let sizes = self.sizes_for(global).into_iter();
        sizes
            .filter(|size| self.required.is_some() || items(size) <= 256)
            .max_by_key(|size| (items(size), size[0]))
    }
}

fn items(size: &[usize]) -> usize {
    size.iter().product()
}

/// The size as `reqd_work_group_size` takes it.
pub fn along_three_axes(size: &[usize]) -> [usize; 3] {
    [0, 1, 2].map(|axis| *size.get(axis).unwrap_or(&1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_size_divides_the_launch_and_keeps_to_every_limit() {
        let limits = GroupLimits { items: 8, along_axes: vec![8, 3, 1], required: None };
        let sizes = [[1, 1], [1, 2], [2, 1], [1, 3], [2, 2], [4, 1], [2, 3], [4, 2]];
        assert_eq!(limits.sizes_for(&[4, 12]), sizes);
        assert_eq!(limits.usual_size_for(&[4, 12]).unwrap(), [4, 2]);
        let fixed = GroupLimits { required: Some([2, 2, 1]), ..limits };
        assert_eq!(fixed.sizes_for(&[4, 12]), [[2, 2]]);
    }
}
