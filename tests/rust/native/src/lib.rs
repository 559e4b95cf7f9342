unsafe extern "C" {
    pub safe fn clamp(value: i32) -> i32;
}
