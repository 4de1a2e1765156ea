use cl_runtime::{InfoSource, Properties, Status, cl_property, kind};
use opencl3::device::{CL_DEVICE_TYPE_ALL, Device, get_all_devices};

#[cl_property("CL_DEVICE_NAME")]
#[cl_property("CL_DEVICE_MAX_WORK_ITEM_SIZES")]
struct Gpu(Device);

impl InfoSource<kind::Device> for Gpu {
    fn read_info(&self, id: u32, out: &mut [u8]) -> Result<usize, Status> {
        let value = self.0.get_data(id).map_err(|error| Status::new(error.0))?;
        if !out.is_empty() {
            out.get_mut(..value.len()).ok_or(Status::INVALID_VALUE)?.copy_from_slice(&value);
        }
        Ok(value.len())
    }
}

fn main() -> opencl3::Result<()> {
    for id in get_all_devices(CL_DEVICE_TYPE_ALL)? {
        print!("{}", Gpu(Device::new(id)).properties());
    }
    Ok(())
}
