package com.example.shop;

import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.BeanDefinitionRegistryPostProcessor;
import org.springframework.context.EnvironmentAware;
import org.springframework.core.env.Environment;
import org.springframework.stereotype.Component;

/** Leaves out the beans that {@code shop.without} names, so that a benchmark can tell what each of them costs. */
@Component
class Without implements BeanDefinitionRegistryPostProcessor, EnvironmentAware {

    private String[] names = {};

    @Override
    public void setEnvironment(Environment environment) {
        names = environment.getProperty("shop.without", String[].class, names);
    }

    @Override
    public void postProcessBeanDefinitionRegistry(BeanDefinitionRegistry beans) {
        for (String name : names) {
            beans.removeBeanDefinition(name);
        }
    }
}
