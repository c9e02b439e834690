// The part of driver.c that lists and describes devices.

ze_result_t zeInit(ze_init_flags_t flags) {
  ENTER();
  dbl_gpu gpus[DBL_MAX_GPUS];
  int count = dbl_gpus(gpus, "Intel(R) Arc(TM) A770 Graphics", getenv("ZE_AFFINITY_MASK"));
  strcpy(devices[0].gpu.name, "Intel(R) AI Boost");
  for (int i = 0; i < count; i++) devices[1 + i].gpu = gpus[i];
  device_count = 1 + count;
  return OK;
}

ze_result_t zeDriverGet(uint32_t *count, ze_driver_handle_t *drivers) {
  if (listed(count, drivers, 1)) *drivers = &the_driver;
  return OK;
}

ze_result_t zeDriverGetApiVersion(ze_driver_handle_t driver, ze_api_version_t *version) { return *version = ZE_API_VERSION_1_3, OK; }

ze_result_t zeDriverGetProperties(ze_driver_handle_t driver, ze_driver_properties_t *p) {
  *p = (ze_driver_properties_t){p->stype, p->pNext, .driverVersion = 0x01030000 + 26241};
  return OK;
}

// Newer loaders ask these two.
ze_result_t zeDriverGetExtensionProperties(ze_driver_handle_t driver, uint32_t *count, ze_driver_extension_properties_t *p) { return *count = 0, OK; }
ze_result_t zeDriverGetExtensionFunctionAddress(ze_driver_handle_t driver, const char *name, void **address) { return ZE_RESULT_ERROR_INVALID_ARGUMENT; }

ze_result_t zeDeviceGet(ze_driver_handle_t driver, uint32_t *count, ze_device_handle_t *handles) {
  NEED(driver == &the_driver);
  for (uint32_t i = listed(count, handles, device_count); i--;) handles[i] = &devices[i];
  return OK;
}

static bool is_gpu(ze_device_handle_t device) { return device > devices && device < devices + device_count; }

ze_result_t zeDeviceGetProperties(ze_device_handle_t device, ze_device_properties_t *p) {
  NEED(IS(p, DEVICE_PROPERTIES));
  *p = (ze_device_properties_t){
      p->stype, .type = is_gpu(device) ? ZE_DEVICE_TYPE_GPU : ZE_DEVICE_TYPE_VPU, .maxMemAllocSize = dbl_total_memory() / 4,
      .flags = device->gpu.integrated ? ZE_DEVICE_PROPERTY_FLAG_INTEGRATED : 0, .uuid.id = {0x86, 0x80, [15] = device - devices}};
  return strcpy(p->name, device->gpu.name), OK;
}

// A device has its PCI address where other doubles have an architecture.
ze_result_t zeDevicePciGetPropertiesExt(ze_device_handle_t device, ze_pci_ext_properties_t *p) {
  NEED(is_gpu(device) && IS(p, PCI_EXT_PROPERTIES));
  ze_pci_address_ext_t *a = &p->address;
  return sscanf(device->gpu.arch, "%x:%x:%x.%x", &a->domain, &a->bus, &a->device, &a->function) == 4 ? OK : ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
}

ze_result_t zeDeviceGetComputeProperties(ze_device_handle_t device, ze_device_compute_properties_t *p) {
  NEED(is_gpu(device) && IS(p, DEVICE_COMPUTE_PROPERTIES));
  return *p = (ze_device_compute_properties_t){p->stype, .maxTotalGroupSize = DBL_MAX_GROUP}, OK;
}

ze_result_t zeDeviceGetMemoryProperties(ze_device_handle_t device, uint32_t *count, ze_device_memory_properties_t *p) {
  if (!listed(count, p, 1)) return OK;
  NEED(is_gpu(device) && IS(p, DEVICE_MEMORY_PROPERTIES));
  return *p = (ze_device_memory_properties_t){p->stype, .totalSize = dbl_total_memory()}, OK;
}

ze_result_t zeDeviceGetMemoryAccessProperties(ze_device_handle_t device, ze_device_memory_access_properties_t *p) {
  NEED(is_gpu(device) && IS(p, DEVICE_MEMORY_ACCESS_PROPERTIES));
  const int usual = ZE_MEMORY_ACCESS_CAP_FLAG_RW | ZE_MEMORY_ACCESS_CAP_FLAG_ATOMIC;
  *p = (ze_device_memory_access_properties_t){p->stype, NULL, usual, usual, dbl_number("MANAGED", 1) ? usual : 0};
  return OK;
}

ze_result_t zeDeviceGetCommandQueueGroupProperties(ze_device_handle_t device, uint32_t *count, ze_command_queue_group_properties_t *p) {
  for (uint32_t i = listed(count, p, GROUPS); i--;) {
    NEED(is_gpu(device) && IS(&p[i], COMMAND_QUEUE_GROUP_PROPERTIES));
    p[i].flags = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY | (i == COMPUTE_GROUP ? ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE : 0);
    p[i].numQueues = 1;
  }
  return OK;
}

ze_result_t zeDeviceCanAccessPeer(ze_device_handle_t device, ze_device_handle_t peer, ze_bool_t *can) {
  NEED(is_gpu(device) && is_gpu(peer));
  return *can = !device->gpu.integrated && !peer->gpu.integrated, OK;
}

ze_result_t zeContextCreate(ze_driver_handle_t driver, const ze_context_desc_t *desc, ze_context_handle_t *context) {
  ENTER();
  NEED(driver == &the_driver && IS(desc, CONTEXT_DESC) && !desc->flags);
  return *context = &the_context, OK;
}
